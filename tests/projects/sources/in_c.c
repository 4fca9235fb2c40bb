// `class` is no keyword of C.
int in_c(void) {
  int class = 21;
  return class;
}
