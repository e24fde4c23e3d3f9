libcommon_a_SOURCES += \
	%D%/arena.c \
	%D%/arena.h \
	%D%/base.c \
	%D%/base.h \
	%D%/buffer.c \
	%D%/buffer.h \
	%D%/fields.c \
	%D%/fields.h \
	%D%/files.c \
	%D%/files.h \
	%D%/identity.c \
	%D%/identity.h \
	%D%/kernel.c \
	%D%/kernel.h \
	%D%/manifest.c \
	%D%/manifest.h \
	%D%/places.c \
	%D%/places.h \
	%D%/process.c \
	%D%/process.h \
	%D%/signatures.c \
	%D%/signatures.h \
	%D%/table.c \
	%D%/table.h \
	%D%/usage.c \
	%D%/usage.h
