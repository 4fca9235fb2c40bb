# shellcheck shell=sh
# Each line of input lists cudaconf's children. The input ends when cudaconf does, however it ends.
children=
while read -r line; do children=$line; done
for child in $children; do kill -s KILL -- "-$child" || kill -s KILL "$child"; done
[ -z "$1" ] || rm -rf -- "$1"
