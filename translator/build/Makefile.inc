libtranslator_a_SOURCES += \
	%D%/build.c \
	%D%/build.h \
	%D%/builder.h \
	%D%/cache.c \
	%D%/cache.h \
	%D%/imports.c \
	%D%/diagnostics.c \
	%D%/kbuild.c \
	%D%/needs.c \
	%D%/plain.c \
	%D%/replay.c \
	%D%/runtime.c \
	%D%/scratch.c \
	%D%/scratch.h \
	%D%/sources.c \
	%D%/sources.h
