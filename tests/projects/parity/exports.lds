{
  global: answer;
  local: *;
};
