cd web && npm test 2>&1 | tail -5
git diff <base> \
  --stat
