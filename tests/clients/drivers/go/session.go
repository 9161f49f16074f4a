package main

import (
	"context"

	"physd"
	pb "physd/v1"
)

type ticket struct {
	wait   func(context.Context) (any, error)
	cancel func()
}

func ticketOf[T any](future *physd.Future[T]) ticket {
	return ticket{func(ctx context.Context) (any, error) { return future.Wait(ctx) }, future.Cancel}
}

func (d *driver) session() *physd.Session {
	if d.current == nil {
		d.current = d.client.Session()
	}
	return d.current
}

func (d *driver) send(ctx context.Context, f fields) (any, error) {
	inputs, numbers := parse(f, new(pb.ExchangeRequest)).Inputs, []int{}
	d.session().Together(func() {
		for _, input := range inputs {
			numbers, d.tickets = append(numbers, len(d.tickets)), append(d.tickets, d.sendOne(ctx, input))
		}
	})
	return numbers, nil
}

func (d *driver) sendOne(ctx context.Context, input *pb.Input) ticket {
	session := d.session()
	guarded := func(request interface {
		GetWorld() string
		GetEpoch() uint64
	}) *physd.World {
		return d.world(request.GetWorld()).IfEpoch(request.GetEpoch())
	}
	switch kind := input.Kind.(type) {
	case *pb.Input_Apply:
		return ticketOf(session.ApplyBatch(ctx, d.world(kind.Apply.World), kind.Apply))
	case *pb.Input_Query:
		return ticketOf(session.Query(ctx, d.world(kind.Query.World), kind.Query.Queries...))
	case *pb.Input_Step:
		if kind.Step.Ticks == nil {
			return ticketOf(session.Step(ctx, guarded(kind.Step), 1))
		}
		return ticketOf(session.Step(ctx, guarded(kind.Step), *kind.Step.Ticks))
	case *pb.Input_Save:
		return ticketOf(session.Save(ctx, guarded(kind.Save), kind.Save.Save))
	case *pb.Input_Restore:
		return ticketOf(session.Restore(ctx, guarded(kind.Restore), kind.Restore.Save))
	case *pb.Input_Pause:
		if kind.Pause.Resume {
			return ticketOf(session.Resume(ctx, guarded(kind.Pause)))
		}
		return ticketOf(session.Pause(ctx, guarded(kind.Pause)))
	}
	panic("send takes no input of this kind: " + input.String())
}

func (d *driver) wait(ctx context.Context, f fields) (any, error) {
	return d.tickets[take[int](f, "ticket")].wait(ctx)
}

func (d *driver) cancel(_ context.Context, f fields) (any, error) {
	d.tickets[take[int](f, "ticket")].cancel()
	return nil, nil
}

func (d *driver) subscribe(ctx context.Context, f fields) (any, error) {
	options := parse(f, new(pb.WatchWorldsRequest))
	return d.keep(d.session().Watch(ctx, d.world(options.Worlds[0]), options).Wait(ctx))
}

func (d *driver) takeOver(ctx context.Context, f fields) (any, error) {
	return d.keep(d.session().TakeOver(ctx, take[[]byte](f, "cursor")).Wait(ctx))
}

func (d *driver) keep(subscription *physd.Subscription, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	d.subscriptions[subscription.ID()] = subscription
	return subscription.ID(), nil
}

func (d *driver) update(ctx context.Context, f fields) (any, error) {
	options := parse(take[fields](f, "options"), new(pb.WatchWorldsRequest))
	_, err := d.chosen(f).Update(ctx, options).Wait(ctx)
	return nil, err
}

func (d *driver) unsubscribe(_ context.Context, f fields) (any, error) {
	d.chosen(f).Close()
	return nil, nil
}

func (d *driver) saveCursor(_ context.Context, f fields) (any, error) {
	return d.chosen(f).SaveCursor()
}

func (d *driver) closeSession(context.Context, fields) (any, error) {
	d.session().Close()
	d.current = nil
	return nil, nil
}
