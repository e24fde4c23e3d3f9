# One program, built in each way that changes its DWARF.
include $(TESTSUITE)/lib/compilers.mk
SOURCES := known.c $(TESTSUITE)/modules/spile_known.h
WAYS := gcc-O0 gcc-O2 clang-O0 clang-O2

all: calls serve-debuginfo $(WAYS:%=known-%-pie) $(WAYS:%=known-%-no-pie) $(WAYS:%=classes-%) known-dwarf4 \
	known-compressed known-stripped $(WAYS:%=floats-%)

calls: calls.c
	gcc -O2 -o $@ $<

serve-debuginfo: serve-debuginfo.c
	PATH=/usr/bin:/bin gcc -O2 -o $@ $<

known-%-no-pie: $(SOURCES)
	$(subst -O, -O,$*) $(flags_of_compiler) -g -fno-pie -no-pie -o $@ $<

known-%-pie: $(SOURCES)
	$(subst -O, -O,$*) $(flags_of_compiler) -g -fpie -pie -o $@ $<

floats-%: floats.c
	$(subst -O, -O,$*) $(flags_of_compiler) -o $@ $<

classes-%: classes.cc
	$(subst -O, -O,$*) -x c++ -fno-exceptions -g -o $@ $<

known-dwarf4: $(SOURCES)
	gcc -O2 -gdwarf-4 -fdebug-types-section -o $@ $<

known-compressed: $(SOURCES)
	gcc -O2 -g -gz -o $@ $<

known-stripped: known-gcc-O2-pie
	objcopy --only-keep-debug $< known.debug
	objcopy --strip-all $< $@
