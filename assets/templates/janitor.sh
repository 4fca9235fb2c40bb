# shellcheck shell=sh
# Each line of input lists cudaconf's child processes. The input ends when cudaconf exits, for any reason.
children=
while read -r line; do children=$line; done
if [ "$children" != finished ]; then
  # cudaconf may have been killed before it could list its newest child, which runs in a folder of this run's own.
  for process in /proc/[0-9]*; do
    # shellcheck disable=SC3013 # Every shell of Linux has -ef.
    [ -n "$1" ] && [ "$process/cwd" -ef "$1/empty" ] && children="$children ${process#/proc/}"
  done
  for child in $children; do kill -s KILL -- "-$child" || kill -s KILL "$child"; done
fi
[ -z "$1" ] || rm -rf -- "$1"
