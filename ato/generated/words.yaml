# What generated apps are made of. A change here changes the apps, so raise VERSION in blueprint.py with it.
# A kind of record is [singular, plural, its limit, the action that uses it, the amount that the action asks for].
subjects:
  - about: Shared workspaces and their facilities
    brands: [Deskly, Hubspace, Loftworks, Nookery]
    kinds:
      - [room, rooms, capacity, book, guests]
      - [desk, desks, max days, reserve, days]
      - [locker, lockers, max weeks, rent, weeks]
      - [workshop, workshops, max attendees, enrol, attendees]
      - [printer, printers, page limit, print, pages]
      - [studio, studios, max hours, hire, hours]
      - [mailbox, mailboxes, max items, forward, items]
      - [terrace, terraces, max covers, cater, covers]
      - [projector, projectors, loan days, borrow, days]
  - about: Freight, vehicles and storage for small carriers
    brands: [Haulpoint, Cargoline, Loadstar, Freightbook]
    kinds:
      - [van, vans, payload kg, load, weight kg]
      - [trailer, trailers, pallet spaces, assign, pallets]
      - [depot, depots, bay count, allocate, bays]
      - [container, containers, volume limit, pack, volume]
      - [tour, tours, max stops, schedule, stops]
      - [fuel card, fuel cards, litre limit, refuel, litres]
      - [permit, permits, max axles, apply, axles]
      - [forklift, forklifts, max shifts, hire, shifts]
      - [cold store, cold stores, crate limit, stock, crates]
  - about: Plots, equipment and produce of a growers' cooperative
    brands: [Fieldshare, Growlot, Harvestry, Furrow]
    kinds:
      - [plot, plots, bed count, lease, beds]
      - [greenhouse, greenhouses, tray limit, sow, trays]
      - [tractor, tractors, max hours, hire, hours]
      - [silo, silos, max tonnes, fill, tonnes]
      - [orchard, orchards, max pickers, pick, pickers]
      - [stall, stalls, crate limit, stock, crates]
      - [pump, pumps, max minutes, run, minutes]
      - [hive, hives, frame limit, harvest, frames]
      - [paddock, paddocks, max animals, graze, animals]
  - about: Instruments and materials shared between research groups
    brands: [Benchbook, Labloop, Corefacility, Assayer]
    kinds:
      - [freezer, freezers, box limit, store, boxes]
      - [microscope, microscopes, max hours, book, hours]
      - [centrifuge, centrifuges, tube limit, spin, tubes]
      - [reagent, reagents, max aliquots, dispense, aliquots]
      - [incubator, incubators, plate limit, incubate, plates]
      - [sequencer, sequencers, lane count, queue, lanes]
      - [cluster, clusters, core limit, submit, cores]
      - [bench, benches, max days, reserve, days]
      - [autoclave, autoclaves, max cycles, run, cycles]
  - about: Berths, boats and shore services of a marina
    brands: [Moorings, Quayside, Tidebook, Harbourline]
    kinds:
      - [berth, berths, max nights, moor, nights]
      - [boat, boats, max passengers, charter, passengers]
      - [kayak, kayaks, max hours, rent, hours]
      - [crane, cranes, max tonnes, lift, tonnes]
      - [shed, sheds, max months, lease, months]
      - [lesson, lessons, max pupils, enrol, pupils]
      - [cruise, cruises, seat limit, book, seats]
      - [power point, power points, kwh limit, draw, kwh]
      - [slipway, slipways, max launches, launch, launches]
  - about: Stages, gear and ticketing for independent promoters
    brands: [Stagehand, Gigsheet, Backline, Callboard]
    kinds:
      - [venue, venues, capacity, book, guests]
      - [show, shows, ticket limit, order, tickets]
      - [rig, rigs, max days, hire, days]
      - [crew, crews, max shifts, roster, shifts]
      - [shuttle, shuttles, seat limit, reserve, seats]
      - [booth, booths, max hours, rent, hours]
      - [poster, posters, print limit, print, copies]
      - [guest list, guest lists, max names, admit, names]
      - [generator, generators, max hours, run, hours]
  - about: Courts, classes and kit of a sports club
    brands: [Clubhouse, Matchday, Courtside, Teamsheet]
    kinds:
      - [court, courts, max hours, book, hours]
      - [course, courses, max pupils, enrol, pupils]
      - [pitch, pitches, max players, reserve, players]
      - [minibus, minibuses, seat limit, hire, seats]
      - [tournament, tournaments, max teams, enter, teams]
      - [kit bag, kit bags, loan days, borrow, days]
      - [camp, camps, max places, join, places]
      - [sauna, saunas, max minutes, heat, minutes]
      - [lane, lanes, max swimmers, allocate, swimmers]
  - about: Cabins, pitches and activities of holiday hosts
    brands: [Stayfield, Lodgebook, Wayfarer, Hostwell]
    kinds:
      - [cabin, cabins, max guests, book, guests]
      - [campsite, campsites, max tents, reserve, tents]
      - [bicycle, bicycles, max days, rent, days]
      - [hike, hikes, group limit, join, walkers]
      - [hamper, hampers, order limit, order, quantity]
      - [transfer, transfers, seat limit, request, seats]
      - [tasting, tastings, max places, attend, places]
      - [garage, garages, max nights, park, nights]
      - [canoe, canoes, max hours, hire, hours]
places:
  [North, South, East, West, Riverside, Old Mill, Oakfield, Station Road, Hilltop, Lakeside, Maple, Cedar, Juniper,
   Foundry, Meadow, Kingsway, Bridge End, Larch, Quarry, Market Street, Willow, Beacon, Ashgrove, Fernhill]
notes:
  - ""
  - ""
  - Ask at the front desk first.
  - Not available on public holidays.
  - Checked in spring, no issues.
  - Weekdays only
  - Call ahead for early starts.
  - Shared with the evening team
  - Deposit taken on the day.
  - Popular at weekends
people:
  [Amara Okafor, Jonas Lindqvist, Priya Raman, Tomas Novak, Helen Whitby, Mateo Ruiz, Yuki Mori, Sara Haddad,
   Colm Brennan, Ines Duarte, Noah Feld, Mei Tan, Oskar Weil, Leila Karimi, Ruth Abbott, Dario Conti]
