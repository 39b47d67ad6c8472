/* An example of a custom schedule; custom_message.cl lists what `message` holds. It updates, with
 * probability parameters[1], the unconverged messages whose residual is at least parameters[0]
 * times the largest at either end of their edge. */

bool select_message(message_info message, global const float *parameters) {
    const float nearby = fmax(message.target_largest, message.source_largest);
    return message.unconverged && message.residual >= parameters[0] * nearby &&
           message.random < parameters[1];
}
