"""Tells the model how many steps it has left, once they are few."""

from dataclasses import replace

from pydantic_ai.messages import BaseToolReturnPart, ModelMessage, ModelResponse, ToolReturnPart

from bot.wording import counted

FEW_STEPS = 12


def with_steps_left(messages: list[ModelMessage], left: int) -> list[ModelMessage]:
    """The messages, with a count after each turn's last result in this request. `left` includes the coming turn.

    Earlier results keep the counts that they had, so what a provider has cached of the request stays the same.
    """
    told = list(messages)
    for position, message in reversed(list(enumerate(messages))):
        if isinstance(message, ModelResponse):
            left += 1 + len(message.tool_calls)
            continue
        *earlier, last = message.parts
        if left > FEW_STEPS or not isinstance(last, ToolReturnPart):
            break
        told[position] = replace(message, parts=[*earlier, _with_count(last, left)])
    return told


def _with_count(result: BaseToolReturnPart, left: int) -> ToolReturnPart:
    # A turn that makes one call takes two steps, and the answer takes another.
    advice = "Answer now, and say what is left undone." if left < 3 else "Keep one for your answer."
    text, *pictures = result.content if isinstance(result.content, list) else [result.content]
    text = f"{text}\n(You have {counted(left, 'step')} left. {advice})"
    return ToolReturnPart(result.tool_name, [text, *pictures] if pictures else text, result.tool_call_id)
