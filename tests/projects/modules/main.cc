void PrintBranch();

int main() { PrintBranch(); }
