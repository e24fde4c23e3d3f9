/* Whatever is in a module's buffers is shown as text, or is refused as damaged. */
#include "loader/text.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/mock_module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mock_input input;
	struct text_sink text;

	if (mock_input_read(&input, data, size))
		mock_run(&input, "", text_sink_init(&text, &(struct output_options){ 0 }));
	return 0;
}
