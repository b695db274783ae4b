"""Tells the model how many steps it has left, once they are few, and when a turn is its last."""

from dataclasses import replace

from pydantic_ai.messages import BaseToolReturnPart, ModelMessage, ModelRequest, ModelResponse, ToolReturnPart

from bot.wording import counted

FEW_STEPS = 12
STEPS_FOR_A_CALL = 3
"""A turn that makes one call takes two steps, and the answer takes another."""
ANSWER_NOW = "Answer now, with what you have found so far and what is left undone."


def with_steps_left(messages: list[ModelMessage], left: int, *, turns: int) -> list[ModelMessage]:
    """The messages, with a count after each turn's last result in this request. `left` includes the coming turn.

    Earlier results keep the counts that they had, so what a provider has cached of the request stays the same.
    Only the last `turns` are this run's own, and those before them had steps of their own.
    """
    told = list(messages)
    for position, message in reversed(list(enumerate(messages))):
        if isinstance(message, ModelResponse):
            left += 1 + len(message.tool_calls)
            if (turns := turns - 1) <= 0:
                break
            continue
        *earlier, last = message.parts
        if left > FEW_STEPS or not isinstance(last, ToolReturnPart):
            break
        told[position] = replace(message, parts=[*earlier, _with_count(last, left)])
    return told


def as_last_turn(messages: list[ModelMessage]) -> list[ModelMessage]:
    """The tools stay defined, since taking them away would spoil the cache, and some providers refuse it."""
    *earlier, last = messages[-1].parts
    if not isinstance(last, ToolReturnPart) or not isinstance(messages[-1], ModelRequest):
        return messages
    noted = _with_note(last, f"This request has reached its limit, so make no more calls. {ANSWER_NOW}")
    return [*messages[:-1], replace(messages[-1], parts=[*earlier, noted])]


def _with_count(result: BaseToolReturnPart, left: int) -> ToolReturnPart:
    advice = ANSWER_NOW if left < STEPS_FOR_A_CALL else "Go on with the work, and keep one for your answer."
    return _with_note(result, f"You have {counted(left, 'step')} left. {advice}")


def _with_note(result: BaseToolReturnPart, note: str) -> ToolReturnPart:
    text, *pictures = result.content if isinstance(result.content, list) else [result.content]
    text = f"{text}\n({note})"
    return ToolReturnPart(result.tool_name, [text, *pictures] if pictures else text, result.tool_call_id)
