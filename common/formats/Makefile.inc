libcommon_a_SOURCES += \
	%D%/bpf_object.c \
	%D%/bpf_object.h \
	%D%/bulk.h \
	%D%/fields.c \
	%D%/fields.h \
	%D%/manifest.c \
	%D%/manifest.h \
	%D%/module_image.c \
	%D%/module_image.h \
	%D%/protobuf.c \
	%D%/protobuf.h
