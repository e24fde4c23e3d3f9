#!/bin/sh
# Usage: small-runtime.sh FOLDER
#
# Makes a runtime of three files with the real one's build rules, for "stap -R FOLDER", and
# FOLDER.c, a module on it.  Tests of a cold cache are then quick.
set -eu

real=$(dirname "$0")/../../runtime
mkdir -p "$1/core" "$1/include" "$1/compat/features"
cp "$real/Kbuild" "$1"
cp "$real/compat/find-features" "$real/compat/stand_in.c" "$1/compat"
for file in "$real"/arch/*/cpu/imports.h; do
	install -D -m 644 "$file" "$1/${file#"$real"}"
done
for header in at module limits site types; do
	cp "$real/include/stp_$header.h" "$1/include"
done

echo 'int test_present;' >"$1/compat/features/present.c"
echo 'int test_absent = no_such_name;' >"$1/compat/features/absent.c"
echo '#include <linux/no_such_header.h>' >"$1/compat/features/header.c"
echo '/* exported: memcpy */' >"$1/compat/features/exported.c"
echo '/* exported: no_such_symbol */' >"$1/compat/features/private.c"

echo 'int stp_answer(void);' >"$1/core/answer.h"
printf '#include "answer.h"\nint stp_answer(void) { return 42; }\n' >"$1/core/answer.c"
printf 'int stp_spare(void);\nint stp_spare(void) { return 7; }\n' >"$1/core/spare.c"
cat >"$1/core/module.c" <<'END'
static const char licence[] __attribute__((used, section(".modinfo"))) = "license=GPL";
int init_module(void);
int init_module(void) { return 0; }
/* objtool refuses the function if nothing takes its address. */
#define module_init(function) static int (*const start)(void) __attribute__((used)) = function
module_init(init_module);
END
printf '#include "core/answer.h"\nint ask(void) { return stp_answer(); }\n' >"$1.c"
