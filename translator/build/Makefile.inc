libcommon_a_SOURCES += common/modname.c common/modname.h
