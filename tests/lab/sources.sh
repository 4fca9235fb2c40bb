# shellcheck shell=bash
# The places that the lab's folders come from. Sourced by install, which has `die`.

MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/latest/download

# Puts micromamba on PATH, from its makers' releases where the machine has none.
need_micromamba() {
  local lab=$1 url file sum
  PATH=$PATH:$lab/bin
  command -v micromamba >/dev/null && return
  case $(uname -sm) in
    "Linux x86_64") url=$MICROMAMBA_RELEASE/micromamba-linux-64 ;;
    "Linux aarch64" | "Linux ppc64le") url=$MICROMAMBA_RELEASE/micromamba-linux-$(uname -m) ;;
    *) die "the lab needs Linux on x86-64, aarch64 or ppc64le" ;;
  esac
  command -v curl >/dev/null || die "install micromamba, or curl to download it with"
  echo "Downloading micromamba (20 MB) from $url"
  mkdir -p "$lab/bin"
  file=$lab/bin/micromamba.part
  curl -fsSL --retry 3 -o "$file" "$url" || die "could not download micromamba; put one on PATH"
  sum=$(curl -fsSL --retry 3 "$url.sha256")
  echo "${sum%% *}  $file" | sha256sum --check --quiet
  chmod +x "$file"
  mv "$file" "$lab/bin/micromamba"
}

# from_conda LAB FOLDER PACKAGE...
from_conda() {
  local lab=$1 folder=$2 verb=create
  shift 2
  need_micromamba "$lab"
  [[ -d $folder/conda-meta ]] && verb=install
  MAMBA_ROOT_PREFIX=$lab/mamba micromamba "$verb" --quiet --yes --prefix "$folder" \
    --override-channels --channel conda-forge "$@"
}

# from_conda_alone LAB FOLDER PACKAGE: one whose own list of dependencies can't be met. Named by
# its address, a package is installed with no solving.
from_conda_alone() {
  local address
  address=$(MAMBA_ROOT_PREFIX=$1/mamba micromamba search --json --override-channels --channel conda-forge "$3" |
    sed -n 's/^ *"url": "\(.*\)",\{0,1\}$/\1/p' | tail -n 1)
  [[ $address ]] || die "conda-forge has no $3"
  from_conda "$1" "$2" "$address"
}

# from_pip LAB FOLDER REQUIREMENT...
from_pip() {
  local lab=$1 folder=$2
  shift 2
  if ! python3 -m venv "$folder" >/dev/null 2>&1; then
    echo "This machine's Python makes no virtual environments; adding one that does (200 MB)"
    rm -rf "$folder" "$lab/python"
    from_conda "$lab" "$lab/python" python=3.12
    "$lab/python/bin/python3" -m venv "$folder"
  fi
  "$folder/bin/python3" -m pip install --quiet --no-cache-dir "$@"
}

# from_pip_for LAB FOLDER PLATFORM WHEEL...: wheels for another CPU, unpacked in FOLDER/site-packages.
from_pip_for() {
  local lab=$1 folder=$2 platform=$3
  shift 3
  from_pip "$lab" "$folder/installer" --target "$folder/site-packages" --platform "$platform" --no-deps "$@"
  rm -rf "$folder/installer"
}

# The Debian mirror that this machine's apt uses.
debian_mirror() {
  if [[ -n ${CUDACONF_LAB_DEBIAN_MIRROR:-} ]]; then
    echo "$CUDACONF_LAB_DEBIAN_MIRROR"
    return
  fi
  # shellcheck disable=SC2016 # apt expands this, not the shell
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 -E '/debian/?$'
}

# from_debian LAB FOLDER KIND SUITE PACKAGE...
# KIND is deb (with the dependencies that this machine lacks), deb-only or
# deb-source. apt works on a private state, and packages are only unpacked.
from_debian() {
  local lab=$1 folder=$2 kind=$3 suite=$4 mirror type=deb package
  shift 4
  local state=$lab/apt/${folder##*/} keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  [[ -f $keyring ]] || die "${folder##*/} needs apt and the package debian-archive-keyring"
  mirror=$(debian_mirror) || true
  [[ -n $mirror ]] || die "apt has no Debian mirror; name one in CUDACONF_LAB_DEBIAN_MIRROR"
  [[ $kind == deb-source ]] && type=deb-src
  rm -rf "$state"
  mkdir -p "$folder" "$state"/{lists/partial,cache/archives/partial,empty}
  echo "$type [signed-by=$keyring] $mirror $suite main contrib non-free" >"$state/sources.list"
  local apt=(
    apt-get -qq
    -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/empty"
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" -c "$state/apt.conf"
  )
  # The machine's own hooks would act on system folders.
  printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$state/apt.conf"
  "${apt[@]}" update
  case $kind in
    deb) "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@" ;;
    deb-only) (cd "$state/cache/archives" && "${apt[@]}" download "$@") ;;
    deb-source) (cd "$folder" && "${apt[@]}" source --tar-only "$@") ;;
  esac
  for package in "$state"/cache/archives/*.deb; do
    if [[ -f $package ]]; then dpkg -x "$package" "$folder"; fi
  done
  rm -rf "$state"
}
