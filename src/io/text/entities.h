/* Characters that are written as entities, such as &amp;, &uuml; and &#233;. */
#ifndef SETTLE_IO_TEXT_ENTITIES_H
#define SETTLE_IO_TEXT_ENTITIES_H

#include "base/text.h"

/* Appends the text in UTF-8. It knows numbers, and the names of HTML 4 and XML; any other & stays.
 */
void entities_decode(text_span written, text *out);

#endif
