# The probed program, as each compiler builds it: subject-COMPILER-LEVEL-PIE.
include $(TESTSUITE)/lib/compilers.mk
variants := $(foreach c,gcc clang,$(foreach o,O0 O2,$(foreach p,pie nopie,subject-$c-$o-$p)))
part = $(word $1,$(subst -, ,$*))

all: $(variants) subject subject-dwarf4 subject-stripped subject-no-id shapes libplugin.so gopher \
	copies-O0 copies-O3 sleeper

subject-%: subject.c libhelper.so
	$(call part,1) -g -$(call part,2) $(if $(filter pie,$(call part,3)),-fPIE -pie,-fno-PIE -no-pie) \
		$(flags_of_compiler) -pthread -o $@ $< -L. -lhelper -Wl,-rpath,'$$ORIGIN'

subject: subject-gcc-O2-pie
	cp $< $@

subject-dwarf4: subject.c libhelper.so
	gcc -gdwarf-4 -O2 -pthread -o $@ $< -L. -lhelper -Wl,-rpath,'$$ORIGIN'

subject-no-id: subject.c libhelper.so
	gcc -g -O2 -pthread -o $@ $< -L. -lhelper -Wl,-rpath,'$$ORIGIN',--build-id=none

subject-stripped: subject
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

lib%.so: library.c
	gcc -g -O2 -shared -fPIC -DENTRY=$*_scale -o $@ $<

copies-%: copies.c
	gcc -g -$* -o $@ $<

sleeper: sleeper.c
	gcc -g -O2 -pthread -o $@ $<

shapes: shapes.cc
	g++ -g -O1 -o $@ $<

# Go's linker leaves this section in every program.
gopher: subject
	printf 'Go buildinf:' >$@.section
	objcopy --add-section .go.buildinfo=$@.section $< $@
