const char* built_on = BUILD_HOST;
