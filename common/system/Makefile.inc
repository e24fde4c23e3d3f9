libcommon_a_SOURCES += \
	%D%/bpf_rights.c \
	%D%/bpf_rights.h \
	%D%/command_text.c \
	%D%/command_text.h \
	%D%/containers.c \
	%D%/containers.h \
	%D%/endpoint.c \
	%D%/endpoint.h \
	%D%/mounts.c \
	%D%/mounts.h \
	%D%/process.c \
	%D%/process.h \
	%D%/procfs.c \
	%D%/procfs.h \
	%D%/signatures.c \
	%D%/signatures.h \
	%D%/terminal.h
