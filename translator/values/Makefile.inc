libtranslator_a_SOURCES += \
	%D%/access.c \
	%D%/build.c \
	%D%/entry_values.c \
	%D%/lower.c \
	%D%/machine.c \
	%D%/names.c \
	%D%/place.c \
	%D%/place.h \
	%D%/pointees.c \
	%D%/pretty.c \
	%D%/values.h \
	%D%/write.c
