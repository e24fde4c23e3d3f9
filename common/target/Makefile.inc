libcommon_a_SOURCES += \
	%D%/arch/arm64/arm64.h \
	%D%/arch/arm64/cpu.c \
	%D%/arch/arm64/image.c \
	%D%/arch/arm64/operands.c \
	%D%/arch/arm64/syscalls.c \
	%D%/arch/x86_64/cpu.c \
	%D%/arch/x86_64/operands.c \
	%D%/arch/x86_64/syscalls.c \
	%D%/arch/x86_64/x86_64.h \
	%D%/cpu.h \
	%D%/cpus.c \
	%D%/facts.c \
	%D%/facts.h \
	%D%/kernel.c \
	%D%/kernel.h \
	%D%/operands.h \
	%D%/syscalls.h \
	%D%/toolchain.c \
	%D%/toolchain.h
