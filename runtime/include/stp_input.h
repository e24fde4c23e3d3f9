/* What the loader uploads to the parts "input_char" and "input_line": one of these as a byte, then
 * the text.  Either part takes it for both, and answers EAGAIN until the begin probes are done. */
#ifndef STP_INPUT_H
#define STP_INPUT_H

enum stp_input_kind {
	STP_INPUT_TEXT,
	STP_INPUT_END,
};

int stp_receive_input(const void *data, unsigned int size);

#endif
