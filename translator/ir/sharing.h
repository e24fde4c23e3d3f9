/* How handlers that run at once share a global.  See stp_lock.h and stp_map.h. */
#ifndef IR_SHARING_H
#define IR_SHARING_H

enum sharing {
	SHARING_CONSTANT,    /* only begin, end and error probes write it */
	SHARING_READ_MOSTLY, /* hot handlers only read it */
	SHARING_SPLIT,	     /* hot handlers only add to it */
	SHARING_SHARDED,     /* each hot handler uses one key of it at a time */
	SHARING_LOCKED,
};

#endif
