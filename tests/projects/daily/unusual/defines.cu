static_assert(NUMBER == 5, "The quotes are the shell's.");
static_assert(sizeof(TEXT) == sizeof("unusual/private.h"), "The path is a string.");

int main() {}
