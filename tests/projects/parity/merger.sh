#!/bin/sh
# Writes the lines of coverage that the compiler's own tool has reported.
for argument; do
  case $argument in
    --coverage_dir=*) folder=${argument#*=} ;;
    --output_file=*) output=${argument#*=} ;;
  esac
done
find "$folder" -type f \( -name '*.gcov' -o -name '*.gcov.json.gz' -o -name '_cc_coverage.dat' \) -exec zcat -f {} + >"$output"
