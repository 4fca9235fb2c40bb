int main(void) { return FROM_CONLYOPTS; }
