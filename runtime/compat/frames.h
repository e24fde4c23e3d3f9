/* Attributes for the stack frames of hooks. */
#ifndef STP_COMPAT_FRAMES_H
#define STP_COMPAT_FRAMES_H

/* For a function whose one array is filled by fixed indexes, and so needs neither to be cleared
 * nor guarded.  Those two would be a tenth of the cost of a hit. */
#if __has_attribute(__uninitialized__) && __has_attribute(__no_stack_protector__)
#define FULLY_SET __attribute__((__uninitialized__))
#define FULLY_SET_FRAME __attribute__((__no_stack_protector__))
#else
#define FULLY_SET
#define FULLY_SET_FRAME
#endif

#endif
