package trial

import (
	"context"
	"sync"
)

// memo computes each value once, however many ask for it at a time. It forgets them all when it is full.
type memo[V any] struct {
	limit   int
	mutex   sync.Mutex
	entries map[Digest]*entry[V]
}

type entry[V any] struct {
	mutex sync.Mutex
	known bool
	value V
}

// get keeps nothing from a computation that failed or was cancelled, so the next to ask tries again.
func (m *memo[V]) get(ctx context.Context, key Digest, compute func() (V, error)) (V, error) {
	m.mutex.Lock()
	e := m.entries[key]
	if e == nil {
		if m.entries == nil || len(m.entries) >= m.limit {
			m.entries = map[Digest]*entry[V]{}
		}
		e = new(entry[V])
		m.entries[key] = e
	}
	m.mutex.Unlock()

	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.known {
		return e.value, nil
	}
	value, err := compute()
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	e.value, e.known = value, err == nil
	return value, err
}
