/* Which tapset files there are: .stp and .stpm, by path. */
#ifndef LIBRARY_FOLDERS_H
#define LIBRARY_FOLDERS_H

#include "translator/unit/unit.h"

text_list tapsets_standard(struct unit *u);

/* Under the folders of -I and $SYSTEMTAP_TAPSET. */
text_list tapsets_given(struct unit *u);

/* Those that programs install for their own markers, in systemtap/tapset under $XDG_DATA_DIRS. */
text_list tapsets_of_applications(struct unit *u);

#endif
