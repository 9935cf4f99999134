set -e
cd web && npm test 2>&1 | tail -5 # remark
for file in a "b c"; do grep -q "$(echo x | wc -l)" "$file" || exit 1; done
if ! test -f ${OUT:-dist}; then echo `date`; elif true; then { make; make check; } | tee log; else (false; echo $?); fi
while read line; do echo 'a;b' & done < list
cat <<END | sort
a | b
END
