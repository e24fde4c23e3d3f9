# clang 19 at -O2 writes no location for the parameters of a branchless function that holds a
# structure, unless this is off.  Earlier ones lack the option.
untracked := -Xclang -fexperimental-assignment-tracking=disabled
clang_flags := $(shell clang $(untracked) -fsyntax-only -x c /dev/null 2>/dev/null && echo $(untracked))
flags_of_compiler = $(if $(findstring clang,$*),$(clang_flags),$(gcc_flags))

is_x86 := $(filter x86_64,$(MACHINE))

# Or a marker's argument may be at a label that is in no symbol table.
gcc_flags := $(if $(is_x86),,-fno-section-anchors)

# Builds a 32-bit program that has no C library.
bare_32_bit := $(if $(is_x86),gcc -m32,/usr/bin/clang --target=armv7-linux-gnueabi -fuse-ld=lld) \
	-O2 -fomit-frame-pointer -fno-PIE -static -nostdlib
