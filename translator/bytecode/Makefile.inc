libtranslator_a_SOURCES += \
	%D%/allocate.c \
	%D%/assembly.h \
	%D%/code.c \
	%D%/code.h \
	%D%/flow.c \
	%D%/flow.h \
	%D%/fold.c \
	%D%/functions.c \
	%D%/image.c \
	%D%/image.h \
	%D%/imports.c \
	%D%/instructions.c \
	%D%/lift.c \
	%D%/machine.h \
	%D%/optimise.c \
	%D%/optimise.h \
	%D%/programs.c \
	%D%/steps.c \
	%D%/usher.c \
	%D%/wasm.c \
	%D%/wasm.h \
	%D%/wipes.c

%D%/wasm.$(OBJEXT): bpf-library/x86_64.wasm bpf-library/arm64.wasm
