libtranslator_a_SOURCES += \
	%D%/access.c \
	%D%/build.c \
	%D%/entry_values.c \
	%D%/lower.c \
	%D%/names.c \
	%D%/place.c \
	%D%/place.h \
	%D%/pretty.c \
	%D%/values.h
