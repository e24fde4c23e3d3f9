#!/bin/sh
# Shows each printed stack as a line of bare names, up to main.  The C library's frames, whose names
# depend on its version and its debug files, become one "libc".  A stack ends at a line "--".
awk '
/^--$/ { print substr(line, 2); line = last = ""; done = 0; next }
done { next }
{
	name = $2 == ":" ? $3 : /cut:/ ? $0 : "?"
	sub(/\+0x.*/, "", name)
	sub(/^ /, "", name)
	if (/libc\.so|__kernel_rt_sigreturn/)
		name = "libc"
	if (name != "libc" || last != "libc")
		line = line " " name
	last = name
	done = name == "main"
}'
