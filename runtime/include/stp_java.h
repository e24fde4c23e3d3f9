/* What a Java probe needs to know of its JVM.
 *
 * HotSpot describes itself in tables, which it fills in as it starts.  So each fact is a place in
 * libjvm.so: that of a static variable, or else of the word that will hold a member's offset or a
 * type's size.  A probe has them as a string of 8 hex digits each, as distances from its site. */
#ifndef STP_JAVA_H
#define STP_JAVA_H

#define STP_JAVA_FACTS(FACT)                                                                       \
	FACT(CONSTANT_PART, "Method", "_constMethod")                                              \
	FACT(ACCESS, "Method", "_access_flags")                                                    \
	FACT(POOL, "ConstMethod", "_constants")                                                    \
	FACT(NAME_INDEX, "ConstMethod", "_name_index")                                             \
	FACT(SIGNATURE_INDEX, "ConstMethod", "_signature_index")                                   \
	FACT(POOL_SIZE, "ConstantPool", "")                                                        \
	FACT(HOLDER, "ConstantPool", "_pool_holder")                                               \
	FACT(CLASS_NAME, "Klass", "_name")                                                         \
	FACT(SUPERCLASS, "Klass", "_super")                                                        \
	FACT(SYMBOL_LENGTH, "Symbol", "_length")                                                   \
	FACT(SYMBOL_TEXT, "Symbol", "_body")                                                       \
	FACT(INTERPRETER, "AbstractInterpreter", "_code")                                          \
	FACT(STUBS, "StubQueue", "_stub_buffer")                                                   \
	FACT(STUBS_SIZE, "StubQueue", "_buffer_limit")                                             \
	FACT(HEAP_BASE, "CompressedOops", "_narrow_oop._base")                                     \
	FACT(HEAP_SHIFT, "CompressedOops", "_narrow_oop._shift")                                   \
	FACT(CLASS_BASE, "CompressedKlassPointers", "_narrow_klass._base")                         \
	FACT(CLASS_SHIFT, "CompressedKlassPointers", "_narrow_klass._shift")                       \
	FACT(COMMAND, "Arguments", "_java_command")

#define STP_JAVA_FACT_DIGITS 8

enum stp_java_part {
	STP_JAVA_CLASS,
	STP_JAVA_METHOD,
	STP_JAVA_SIGNATURE, /* as the class file has it: "(ILjava/lang/String;)V" */
	STP_JAVA_MAIN,	    /* the JVM's main class or jar, and its arguments */
};

/* Arguments count from 1. */
enum stp_java_value {
	STP_JAVA_RESULT = -1,
	STP_JAVA_ALL_ARGUMENTS,
};

#endif
