libcommon_a_SOURCES += \
	%D%/arch/x86_64/constants.c \
	%D%/arch/x86_64/cpu.c \
	%D%/arch/x86_64/operands.c \
	%D%/arch/x86_64/x86_64.h \
	%D%/cpu.h \
	%D%/cpus.c \
	%D%/facts.c \
	%D%/facts.h \
	%D%/kernel.c \
	%D%/kernel.h
