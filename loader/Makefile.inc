libcommon_a_SOURCES += common/module_image.c common/module_image.h
