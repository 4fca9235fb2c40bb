# shellcheck shell=bash
# Makes <lab>/launchers/VERSION-MODE for one installed Bazel. Sourced by ../install.

# Modules that Bazel 7 depends on, of which a C++ build reads nothing.
EMPTY_MODULES=(apple_support buildozer protobuf rules_license rules_proto zlib)

# set_up_launchers LAB VERSION SOURCE_FOLDER
set_up_launchers() {
  local lab=$1 version=$2 source=$3
  local modules=$lab/launchers/modules-$version modes mode folder
  case $version in
    6) modes=(workspace) ;;
    7) modes=(workspace bzlmod both) ;;
    *) modes=(bzlmod) ;;
  esac
  rm -rf "$modules"
  mkdir -p "$modules"
  if ((version < 8)); then
    make_stand_ins "$lab/bazel-$version" "$source/modules" "$modules"
  elif ((version == 8)) && [[ -f $lab/modules-8/.lab-stamp ]]; then
    copy_debians_modules "$lab/modules-8/usr/share/bazel" "$modules"
  fi
  for mode in "${modes[@]}"; do
    folder=$lab/launchers/$version-$mode
    mkdir -p "$folder"
    install -m 755 "$source/launcher" "$folder/bazel"
    {
      cat "$source/common.bazelrc"
      if [[ -d $modules/rules_cc ]]; then offline_flags "$version" "$mode" "$modules"; fi
    } >"$folder/bazelrc"
  done
}

# make_stand_ins BAZEL_PREFIX SOURCE_FOLDER DESTINATION
make_stand_ins() {
  local prefix=$1 source=$2 modules=$3 name module
  cp -R "$source/." "$modules"
  # Bazel's executable is also a zip file, which holds the real @platforms.
  (cd "$modules" && "$prefix/lib/jvm/bin/jar" xf "$prefix/bin/bazel-real" platforms)
  for name in "${EMPTY_MODULES[@]}"; do mkdir "$modules/$name"; done
  for module in "$modules"/*; do
    touch "$module/WORKSPACE"
    [[ -f $module/MODULE.bazel ]] || echo "module(name = \"${module##*/}\")" >"$module/MODULE.bazel"
    # Bazel loads a .bzl file only from a package.
    find "$module" -name '*.bzl' -execdir sh -c '[ -f BUILD.bazel ] || touch BUILD' \;
  done
}

# copy_debians_modules SOURCE_FOLDER DESTINATION
copy_debians_modules() {
  local source=$1 modules=$2 name pair
  for pair in rules/cc=rules_cc rules/license=rules_license rules/shell=rules_shell \
    tools/features=bazel_features tools/platforms=platforms tools/skylib=bazel_skylib; do
    cp -RL "$source/${pair%=*}" "$modules/${pair#*=}"
  done
  # That rule would need protobuf.
  sed -i '/^cc_proto_library = /d' "$modules/rules_cc/cc/defs.bzl"
  for name in buildozer protobuf rules_java rules_proto rules_python zlib; do
    mkdir "$modules/$name"
    echo "module(name = \"$name\")" >"$modules/$name/MODULE.bazel"
  done
}

# offline_flags VERSION MODE MODULES_FOLDER
offline_flags() {
  local version=$1 mode=$2 modules=$3 name module command prefix='' commands=(common)
  # Bazel 6 refuses, under `common`, a flag that some command does not know.
  if ((version == 6)); then commands=(build query fetch); fi
  for command in "${commands[@]}"; do
    if ((version < 8)); then prefix=experimental_; fi
    echo "$command --${prefix}repository_disable_download"
    if [[ $mode != bzlmod ]]; then
      for name in bazel_skylib rules_cc rules_java rules_python; do
        echo "$command \"--override_repository=$name=$modules/$name\""
      done
    fi
  done
  case $version-$mode in
    7-workspace) echo "common --noenable_bzlmod" ;;
    7-bzlmod) echo "common --noenable_workspace" ;;
    8-bzlmod) echo "common --incompatible_autoload_externally=" ;;
  esac
  if [[ $mode != workspace ]]; then
    echo "common --lockfile_mode=off --registry=file:///no-registry"
    for module in "$modules"/*; do
      echo "common \"--override_module=${module##*/}=$module\""
    done
  fi
}
