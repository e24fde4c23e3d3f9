libloader_a_SOURCES += \
	%D%/json.c \
	%D%/json.h \
	%D%/output.c \
	%D%/output.h \
	%D%/rotation.c \
	%D%/rotation.h \
	%D%/text.c \
	%D%/text.h
