# clang 19 at -O2 writes no location for the parameters of a branchless function that holds a
# structure, unless this is off.  Earlier ones lack the option.
untracked := -Xclang -fexperimental-assignment-tracking=disabled
clang_flags := $(shell clang $(untracked) -fsyntax-only -x c /dev/null 2>/dev/null && echo $(untracked))
flags_of_compiler = $(if $(findstring clang,$*),$(clang_flags))
