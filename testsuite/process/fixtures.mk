# The probed program, as each compiler builds it: subject-COMPILER-LEVEL-PIE.
include $(TESTSUITE)/lib/compilers.mk
variants := $(foreach c,gcc clang,$(foreach o,O0 O2,$(foreach p,pie nopie,subject-$c-$o-$p)))
part = $(word $1,$(subst -, ,$*))

all: $(variants) subject subject-dwarf4 subject-stripped subject-no-id shapes libplugin.so gopher \
	copies-O0 copies-O3 flows flows-clang-O2-nopie flows-stripped sleeper on-demand \
	$(if $(is_x86),flows-32)

subject-%: subject.c libhelper.so
	$(call part,1) -g -$(call part,2) $(if $(filter pie,$(call part,3)),-fPIE -pie,-fno-PIE -no-pie) \
		$(flags_of_compiler) -pthread -o $@ $< -L. -lhelper -Wl,-rpath,'$$ORIGIN'

subject: subject-gcc-O2-pie
	cp $< $@

subject-dwarf4: subject.c libhelper.so
	gcc -gdwarf-4 -O2 $(gcc_flags) -pthread -o $@ $< -L. -lhelper -Wl,-rpath,'$$ORIGIN'

subject-no-id: subject.c libhelper.so
	gcc -g -O2 $(gcc_flags) -pthread -o $@ $< -L. -lhelper -Wl,-rpath,'$$ORIGIN',--build-id=none

subject-stripped: subject
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

lib%.so: library.c
	gcc -g -O2 -shared -fPIC -DENTRY=$*_scale -o $@ $<

copies-%: copies.c
	gcc -g -$* -o $@ $<

sleeper on-demand: %: %.c
	gcc -g -O2 -pthread -o $@ $<

shapes: shapes.cc
	g++ -g -O1 -o $@ $<

flows-%: flows.c edges-$(MACHINE).S libflows.so
	$(call part,1) -g -$(call part,2) $(if $(filter pie,$(call part,3)),-fPIE -pie,-fno-PIE -no-pie) \
		$(flags_of_compiler) -fno-builtin -pthread -o $@ $(filter %.c %.S,$^) -L. -lflows \
		-Wl,-rpath,'$$ORIGIN'

flows: flows-gcc-O2-pie
	cp $< $@

# With no names for its cold parts and static functions.
flows-stripped: flows
	strip --wildcard -K 'probed_*' -N '*.cold' -K '!*.cold' -o $@ $<

libflows.so: library.c
	gcc -O2 -shared -fPIC -DENTRY=library_scale -o $@ $<

flows-32: flows.c library.c
	gcc -m32 -g -O2 -fno-builtin -pthread -DENTRY=library_scale \
		-idirafter /usr/include/x86_64-linux-gnu -o $@ $^

gopher: gopher.go
	GOCACHE=$(CURDIR)/go-cache CGO_ENABLED=0 go build -o $@ $<
