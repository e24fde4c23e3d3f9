# Each folder has a build of libchosen.so.1, as a link to its file.  Each program finds one its own way.
include $(TESTSUITE)/lib/compilers.mk
folders := a b c musl fast $(if $(is_x86),m32 fast/glibc-hwcaps/x86-64-v2)
all: $(folders:%=%/libchosen.so.1) plain rpath runpath musl-runpath inherited by-processor \
	$(if $(is_x86),narrow)

cc := gcc
m32/libchosen.so.1 narrow: private cc := gcc -m32
musl/libchosen.so.1 musl-runpath: private cc := musl-gcc

%/libchosen.so.1: chosen.c
	mkdir -p $*
	$(cc) -O1 -shared -fPIC -Wl,-soname,libchosen.so.1 -o $*/libchosen-1.5.so $<
	ln -sf libchosen-1.5.so $@

search = -Wl,--$1-new-dtags,-rpath,'$2'
rpath: flags := $(call search,disable,$$ORIGIN/a)
runpath: flags := $(call search,enable,$${ORIGIN}/none:$$ORIGIN/a)
narrow: flags := $(call search,enable,$$ORIGIN/a:$$ORIGIN/m32)
musl-runpath: flags := $(call search,enable,$$ORIGIN/musl)
by-processor: flags := $(call search,enable,$$ORIGIN/fast)

plain rpath runpath by-processor: a/libchosen.so.1
narrow: m32/libchosen.so.1
musl-runpath: musl/libchosen.so.1
plain rpath runpath narrow musl-runpath by-processor: chooser.c
	$(cc) -O1 -o $@ $< $(filter %.so.1,$^) $(flags)

# Only its library needs libchosen, and the program's RPATH applies to that too.
inherited: chooser.c c/libchosen.so.1
	gcc -O1 -shared -fPIC -o c/libmiddle.so $^
	gcc -o $@ -Lc -lmiddle -Wl,-rpath-link,c $(call search,disable,$$ORIGIN/c)

# An installed program with its library, and another build of each.
all: live/app other/upgraded
live/app: live/v1/bin/upgraded
	ln -sfn v1 $@

live/v1/bin/upgraded: upgraded.c live/v1/bin/libchosen.so.1
	gcc -O2 -o $@ $^ $(call search,enable,$$ORIGIN)

other/upgraded: upgraded.c chosen.c
	mkdir -p other
	gcc -O0 -shared -fPIC -fstack-protector-all -Wl,-soname,libchosen.so.1 -o other/libchosen.so.1 $(word 2,$^)
	gcc -O0 -fstack-protector-all -o $@ $< other/libchosen.so.1 $(call search,enable,$$ORIGIN)

# The builds differ in the one instruction that follows a call.
all: caller-1 caller-2 caller-3
librelay.so:
	echo 'long relay(long (*to)(long)) { return to(-11); }' | gcc -O2 -shared -fPIC -xc -o $@ -

caller-%: caller.c librelay.so
	gcc -O2 -DFACTOR=$* -o $@ $< -L. -lrelay $(call search,enable,$(CURDIR))
