/* Which versions of CPython 3 the runtime knows, by their second number. */
#ifndef STP_PYTHON_H
#define STP_PYTHON_H

#define STP_PYTHON_OLDEST 9
#define STP_PYTHON_NEWEST_MARKED 11 /* later ones have no markers in their functions */

#endif
