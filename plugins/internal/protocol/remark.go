package protocol

import "github.com/wavepipe/wavepipe/pipeline"

// RemarksOf returns remarks as they are sent.
func RemarksOf(remarks []pipeline.Remark) (sent []*Remark) {
	for _, r := range remarks {
		sent = append(sent, &Remark{
			Kind: ValidText(string(r.Kind)), Pass: r.Pass, Name: ValidText(r.Name), Function: ValidText(r.Function),
			File: ValidText(r.File), Line: int64(r.Line), Column: int64(r.Column), Message: ValidText(r.Message),
		})
	}
	return sent
}

// Plain returns a remark that has been sent. One of an unknown kind counts as an analysis.
func (r *Remark) Plain() pipeline.Remark {
	kind := pipeline.RemarkKind(r.Kind)
	if kind != pipeline.Passed && kind != pipeline.Missed {
		kind = pipeline.Explained
	}
	return pipeline.Remark{
		Kind: kind, Pass: r.Pass, Name: r.Name, Function: r.Function,
		File: r.File, Line: int(r.Line), Column: int(r.Column), Message: r.Message,
	}
}
