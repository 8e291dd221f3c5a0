"""One request through pydantic-ai's direct API. Importing this module is slow."""

import asyncio
import inspect
import math
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import parse_qsl

import httpx2
from pydantic_ai import direct, exceptions, messages
from pydantic_ai.models import Model as SdkModel
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.model import ModelFault, Reply, Request
from folkmoot.core.network import proxy_for, tls_context
from folkmoot.models import connections, faults
from folkmoot.models.accepted_settings import Fitting
from folkmoot.models.dialect import blames_format, blames_one_schema
from folkmoot.models.endless import LARGEST_RESPONSE, StreamWatch, too_large
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.models.faults import ErrorReply
from folkmoot.models.price_list import Tokens
from folkmoot.models.prices import Tariff
from folkmoot.models.route import Route
from folkmoot.models.spec import ModelSpec
from folkmoot.models.vendor_settings import settings_for
from folkmoot.models.vendor_turns import calls_in, history

_FINISHES: dict[object, Literal["stop", "length", "filtered"]] = {
    "length": "length",
    "content_filter": "filtered",
}
# Given no key, an SDK would read the provider's own from the environment and send it anywhere.
_NO_KEY = "no-key"


class _ListenerError(Exception):
    """Carries an exception from `on_text` past the code that judges the service's."""


class _TooLarge(Exception):
    pass


class _Limited(httpx2.AsyncByteStream):
    """A response's body, which an SDK would otherwise read to any length."""

    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for data in self._body:
            if (size := size + len(data)) > LARGEST_RESPONSE:
                raise _TooLarge
            yield data

    async def aclose(self) -> None:
        await self._body.aclose()


async def _limit(response: httpx2.Response) -> None:
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Limited(response.stream)


async def call_vendor(spec: ModelSpec, route: Route, request: Request, tariff: Tariff) -> Reply:
    proxy = proxy_for(route.base) if route.base else None
    try:
        model = await _model(route, proxy, spec.timeout)
        lacking = {name.removesuffix("_sequences") for name in model.unsupported_settings}
        fitting = Fitting(route, request, lacking, ENDPOINTS.settings)
        reply = await _ask_until_taken(model, spec, route, fitting, tariff)
    except _ListenerError as carrier:
        raise carrier.args[0] from None
    except ModelFault:
        raise
    except Exception as error:
        # Each SDK has exceptions of its own, and any of them may quote a key.
        raise _fault(error, route, proxy, spec.timeout) from None
    return fitting.finish(reply)


async def _model(route: Route, proxy: str | None, timeout: float) -> SdkModel:
    client = await connections.pooled(
        ("httpx", proxy, route.query, bool(route.base), timeout),
        lambda: httpx2.AsyncClient(
            proxy=proxy,
            # Where only the SDK knows the address, only it can apply NO_PROXY.
            trust_env=not route.base,
            verify=tls_context(),
            params=tuple(parse_qsl(route.query)),
            timeout=_timeout(timeout),
            limits=httpx2.Limits(max_connections=None),
            follow_redirects=False,
            event_hooks={"response": [_limit]},
        ),
        httpx2.AsyncClient.aclose,
    )
    api = route.provider.api
    return await connections.pooled(
        (client, api, route.model, route.base, route.key, repr(route.body)),
        lambda: infer_model(f"{api}:{route.model}", lambda name: _provider(name, route, client)),
    )


def _provider(name: str, route: Route, client: httpx2.AsyncClient) -> Any:
    kind: Callable[..., Any] = infer_provider_class(name)
    takes = inspect.signature(kind).parameters
    arguments: dict[str, Any] = {"http_client": client} if "http_client" in takes else {}
    if route.key or route.base:
        arguments["api_key"] = route.key or _NO_KEY
    if route.base:
        # These two SDKs add the version to the path themselves.
        version = {"anthropic": "/v1", "google": "/v1beta"}.get(name, "")
        arguments["base_url"] = route.base.removesuffix(version)
    if refused := arguments.keys() - takes.keys():
        raise ModelFault("lasting", f'{route.name} takes no "{refused.pop()}". Remove it.')
    if name == "google" and route.body:
        return kind(client=_gemini_client(route.body, **arguments))
    return kind(**arguments)


def _gemini_client(
    body: dict[str, Any], http_client: Any, api_key: str, base_url: str | None = None
) -> Any:
    """Google's SDK takes extra body fields for a client, and not for a request."""
    from google.genai import Client, types

    options = types.HttpOptions(
        base_url=base_url, api_version="v1beta", httpx_async_client=http_client, extra_body=body
    )
    return Client(vertexai=False, api_key=api_key, http_options=options)


def _timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, connections.CONNECT_SECONDS))


async def _ask_until_taken(
    model: SdkModel, spec: ModelSpec, route: Route, fitting: Fitting, tariff: Tariff
) -> Reply:
    """Ask again, with less, for as long as the service refuses something that can be left out."""
    request = fitting.request()
    form = route.base, route.name, bool(request.tools)
    typed = (
        request.schema is not None
        and (spec.json or route.provider.json) == "schema"
        and bool(model.profile.get("supports_json_schema_output"))
        and form not in ENDPOINTS.untyped
    )
    never_typed = False
    while True:
        settings, notes = settings_for(model, route, request)
        try:
            response = await _ask(model, spec, route, request, settings, typed)
            break
        except exceptions.ModelHTTPError as error:
            complaint = ErrorReply(error.status_code, error.body)
            if complaint.filled_cap:
                return Reply("", route.name, finish="length", notes=notes)
            if complaint.fault(route).kind == "overflow":
                raise
            # Anthropic's `output_config` holds both the schema and the effort of reasoning.
            if typed and blames_format(complaint) and "effort" not in complaint.message:
                typed, never_typed = False, not blames_one_schema(complaint)
            elif not (fitting.reshape(complaint) or fitting.drop(complaint)):
                raise
        except exceptions.UserError:
            # pydantic-ai knows which models take no shape together with tools, and sends nothing.
            if not (typed and request.tools):
                raise
            typed, never_typed = False, True
        request = fitting.request()
    if never_typed:
        ENDPOINTS.untyped.add(form)
    return replace(_reply(response, request, route, tariff), notes=notes)


async def _ask(
    model: SdkModel,
    spec: ModelSpec,
    route: Route,
    request: Request,
    settings: ModelSettings,
    typed: bool,
) -> messages.ModelResponse:
    tools = [
        # Strict mode would rewrite a schema, and the engine checks the arguments anyway.
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=as_json(tool.parameters),
            strict=False,
        )
        for tool in request.tools
    ]
    parameters = ModelRequestParameters(function_tools=tools)
    if typed:
        shape = OutputObjectDefinition(as_json(request.schema), name="answer")
        parameters = replace(
            parameters, output_mode="native", output_object=shape, prompted_output_template=False
        )
    prompt = list(history(request.turns, route))
    options: dict[str, Any] = {
        "model_settings": settings,
        "model_request_parameters": parameters,
        "instrument": False,
    }
    async with asyncio.timeout(spec.timeout) as deadline:
        if request.on_text is None:
            return await direct.model_request(model, prompt, **options)
        async with direct.model_request_stream(model, prompt, **options) as stream:
            watch = StreamWatch(route.name, spec.timeout)
            async for event in stream:
                added = _added_by(event)
                if added and watch.advance(blank=added.isspace()) and not deadline.expired():
                    deadline.reschedule(asyncio.get_running_loop().time() + spec.timeout)
                _show(event, request.on_text)
            response = stream.get()
    if not (response.finish_reason or "finish_reason" in (response.provider_details or {})):
        raise faults.cut_short(route)
    return response


def _added_by(event: object) -> str:
    """The text that an event adds or, for any other kind of advance, a mark."""
    match event:
        case messages.PartDeltaEvent(
            delta=messages.TextPartDelta(content_delta=text)
            | messages.ThinkingPartDelta(content_delta=str(text))
            | messages.ToolCallPartDelta(args_delta=str(text))
        ):
            return text
    return "+"


def _show(event: object, on_text: Callable[[str], None]) -> None:
    match event:
        case (
            messages.PartStartEvent(part=messages.TextPart(content=text))
            | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text))
        ) if text:
            try:
                on_text(valid_text(text))
            except Exception as error:
                raise _ListenerError(error) from None


def _reply(
    response: messages.ModelResponse, request: Request, route: Route, tariff: Tariff
) -> Reply:
    if response.finish_reason == "error":
        reason = (response.provider_details or {}).get("finish_reason", "error")
        raise ErrorReply(200, str(reason)).fault(route)
    used = response.usage
    tokens = Tokens(
        used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
    )

    def joined(kind: type[messages.TextPart | messages.ThinkingPart]) -> str:
        parts: list[Any] = [part for part in response.parts if isinstance(part, kind)]
        return valid_text("".join(part.content for part in parts))

    return Reply(
        joined(messages.TextPart),
        route.name,
        tariff.usage(tokens if tokens.input else None),
        _FINISHES.get(response.finish_reason, "stop"),
        joined(messages.ThinkingPart),
        *calls_in(response, request, route),
        reasoning_tokens=used.output_reasoning_tokens or used.details.get("reasoning_tokens"),
    )


def _fault(error: Exception, route: Route, proxy: str | None, timeout: float) -> ModelFault:
    if any(isinstance(cause, _TooLarge) for cause in _causes(error)):
        return too_large(route.name)
    if isinstance(error, exceptions.ModelHTTPError):
        fault = ErrorReply(error.status_code, error.body, error.headers).fault(route)
        return _second_opinion(error, fault)
    # By name, since the cloud SDKs that define these errors need not be installed.
    signed_out = any(type(cause).__name__.endswith("CredentialsError") for cause in _causes(error))
    if signed_out or isinstance(error, exceptions.UserError | ImportError):
        lack = ErrorReply(400, str(error)).lacking(route)
        message = f"{route.name} cannot be used: {route.quote(str(error))}"
        return ModelFault("lasting", f"{message} {lack[1]}" if lack else message)
    if isinstance(error, exceptions.ModelConnectionError) and error.phase == "connect":
        if any("CERTIFICATE_VERIFY_FAILED" in str(cause) for cause in _causes(error)):
            return faults.untrusted(route)
        return faults.unreachable(route, "no connection", proxy)
    if isinstance(error, TimeoutError | exceptions.ModelTimeoutError):
        return faults.timed_out(route, timeout)
    if isinstance(error, exceptions.ModelConnectionError):
        return faults.cut_short(route)
    for cause in _causes(error):
        # pydantic-ai gives a status only to 400 and above, which leaves out redirects.
        response = getattr(cause, "response", None)
        if isinstance(response, httpx2.Response) and response.is_redirect:
            return ErrorReply(response.status_code, "", response.headers).fault(route)
    body = error.body if isinstance(error, exceptions.ModelAPIError) else None
    fault = ErrorReply(200, body or f"{type(error).__name__}: {error}").fault(route)
    return _second_opinion(error, fault)


def _second_opinion(error: Exception, fault: ModelFault) -> ModelFault:
    """pydantic-ai knows error codes that are newer than our patterns."""
    if fault.kind in ("lasting", "overflow") or fault.retry_after == math.inf:
        return fault
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return ModelFault("overflow", str(fault))
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelFault("lasting", f"{fault} {faults.TOP_UP}")
    if isinstance(error, exceptions.ModelAuthenticationError | exceptions.ModelNotFoundError):
        return ModelFault("lasting", f"{fault} Check the key and the model's name.")
    if isinstance(error, exceptions.ContentFilterError):
        return ModelFault("refused", str(fault))
    return fault


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
