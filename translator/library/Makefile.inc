libtranslator_a_SOURCES += \
	%D%/folders.c \
	%D%/folders.h \
	%D%/library.c \
	%D%/library.h \
	%D%/outline.c \
	%D%/outline.h \
	%D%/outline_cache.c \
	%D%/outline_cache.h \
	%D%/points.c \
	%D%/points.h
