package acp

import (
	"context"
	"errors"
	"fmt"

	"github.com/basisd/basisd/agent"
	sdk "github.com/coder/acp-go-sdk"
)

// The error codes.
const (
	parseError     = -32700
	invalidRequest = -32600
	invalidParams  = -32602
	internalError  = -32603
	notFound       = -32002
	withdrawn      = -32800
)

// errorf puts the explanation in the message, which is all that some clients show.
func errorf(code int, format string, args ...any) *sdk.RequestError {
	return &sdk.RequestError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func rpcError(err error) *sdk.RequestError {
	_, elsewhere := errors.AsType[*agent.ElsewhereError](err)
	switch ready, ok := errors.AsType[*sdk.RequestError](err); {
	case ok || err == nil:
		return ready
	case elsewhere, errors.Is(err, agent.ErrNoPrompt):
		return errorf(invalidParams, "%v", err)
	case errors.Is(err, agent.ErrBusy):
		return errorf(invalidRequest, "%v", err)
	case errors.Is(err, context.Canceled):
		return errorf(withdrawn, "the request was cancelled")
	}
	return errorf(internalError, "%v", err)
}
