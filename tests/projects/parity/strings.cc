#include <string>

int main(int count, char**) { return std::string(100, 'a').size() + count == 101 ? 0 : 1; }
