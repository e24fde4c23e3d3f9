libtranslator_a_SOURCES += translator/providers/kernel/table.c
