package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/wavepipe/wavepipe/plugins/host"
)

// Blame bisects the runs of optional passes for the first after which a task's results are wrong.
func (b *Bench) Blame(ctx context.Context, task Task) (string, error) {
	s, err := b.subjectOf(ctx, task)
	if err != nil {
		return "", err
	}
	tryFirst := func(n int, log io.Writer) Outcome {
		request := clone(s.request)
		request.Instruments = &host.Instruments{BisectLimit: new(int64(n))}
		outcome, _ := b.try(ctx, s, request, log) // its only error is the context's
		return outcome
	}
	var log strings.Builder
	whole := tryFirst(-1, &log)
	if whole.Verdict == Right {
		return "The results are right: there is nothing to blame.", nil
	}
	var runs []string
	for line := range strings.Lines(log.String()) {
		if _, run, _ := strings.Cut(line, ") "); strings.HasPrefix(line, "BISECT: ") {
			runs = append(runs, strings.TrimSpace(run))
		}
	}
	if tryFirst(0, io.Discard).Verdict != Right || len(runs) == 0 {
		if whole.Verdict == Refused {
			return "", errors.New(whole.Reason)
		}
		return "", fmt.Errorf("no optional pass is to blame: the results are wrong without any of them (%s)",
			whole.Reason)
	}
	right, wrong, symptom := 0, len(runs), whole.Reason
	for wrong-right > 1 {
		middle := (right + wrong) / 2
		if outcome := tryFirst(middle, io.Discard); outcome.Verdict == Right {
			right = middle
		} else {
			wrong, symptom = middle, outcome.Reason
		}
	}
	const finding = "To blame: %s\n  %s\n  llc is right with -opt-bisect-limit=%d and wrong with -opt-bisect-limit=%d"
	return fmt.Sprintf(finding, runs[wrong-1], symptom, right, wrong), ctx.Err()
}
