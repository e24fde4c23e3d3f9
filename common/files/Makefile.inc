libcommon_a_SOURCES += \
	%D%/carried.c \
	%D%/carried.h \
	%D%/digest.c \
	%D%/digest.h \
	%D%/examples.c \
	%D%/examples.h \
	%D%/exposure.c \
	%D%/exposure.h \
	%D%/files.c \
	%D%/files.h \
	%D%/inputs.c \
	%D%/inputs.h \
	%D%/outputs.c \
	%D%/outputs.h \
	%D%/own_files.c \
	%D%/own_files.h \
	%D%/sysroot.c \
	%D%/sysroot.h \
	%D%/unpack.c \
	%D%/unpack.h
